"""Count what a launch asks of a GPU, and estimate its time.

profile.py and launches.py start a counting run for each launch, in which the hooks of visits.py fill the tables.
ptxas.py and costs.py price the instructions. time_model.py and caches.py turn both into seconds.
"""
