# One movement out and back with a rotated hand in view, then one unseen, and a localization.
version: 1
paradigm: moving_hand
moving_hand: {offset_cm: 0, distance_cm: 15, probes: 1, movements: 2, probe_unseen: true}
design:
  factors:
    movement: [active]
    rotation_deg: [-15, -5, 5, 15]
  repetitions: 10
agent: {model: embodied}
simulation: {subjects: 100}
