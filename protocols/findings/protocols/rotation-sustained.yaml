# 24 movements with a rotated hand in view, then one unseen, and a localization.
version: 1
paradigm: moving_hand
moving_hand: {offset_cm: 0, distance_cm: 15, probes: 1, movements: 24, probe_unseen: true}
design:
  factors:
    movement: [active]
    rotation_deg: [-30, -15, 0, 15, 30]
  repetitions: 4
agent: {model: embodied}
simulation: {subjects: 100}
