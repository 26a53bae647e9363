"""Keep student code from the instructor's files and from the network, with whatever this machine allows."""
