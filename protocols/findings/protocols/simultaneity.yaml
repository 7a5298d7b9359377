# Simultaneity judgments at the nine delays of taps.yaml.
version: 1
paradigm: simultaneity
design:
  factors:
    delay_s: [-0.4, -0.3, -0.2, -0.1, 0, 0.1, 0.2, 0.3, 0.4]
  repetitions: 15
agent: {model: embodied}
simulation: {subjects: 200}
