"""How the weights are made. `run.py` takes these steps in order:

corpus.py        draws records: stretches of stations, and synthetic rivers
augmentation.py  alters some of the stations' stretches, and gives the rivers their sensors
rivers.py        simulates rivers, lakes and estuaries from weather, storms and tides
slopes.py        learns the baseline's prior from the records
muon.py          the optimiser with which the network then learns
"""
