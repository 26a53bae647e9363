"""Read the copies that the extension keeps in previous/."""

import json


def kept(lab, cell_id):
    """This cell's text in each file of previous/."""
    notebooks = (json.loads(path.read_bytes()) for path in sorted(lab.folder.glob("previous/*.ipynb")))
    return ["".join(cell["source"]) for notebook in notebooks for cell in notebook["cells"] if cell["id"] == cell_id]
