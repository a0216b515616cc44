"""Times ndfold beside every installed peer. Run it as ``python -m ndfold.bench``."""
