"""Names our own files among a trial's outputs. `Trial.outputs` leaves that folder out."""

OWN = ".gpufarm/"
LABELS = f"{OWN}labels.npz"  # those of the returned arrays; it needs no pickle
HEADER = "header"  # the member of LABELS that holds JSON
PICKLES = {"value": f"{OWN}result.pickle", "classes": f"{OWN}classes.pickle"}
