# The anticipatory crossmodal congruency task.
version: 1
paradigm: acce
design: {repetitions: 20}
agent: {model: embodied}
simulation: {subjects: 150}
