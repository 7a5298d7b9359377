# One outward movement with a rotated hand in view, and a localization.
version: 1
paradigm: moving_hand
moving_hand: {offset_cm: 0, distance_cm: 15, probes: 1, movements: 1}
design:
  factors:
    movement: [active]
    rotation_deg: [-15, -5, 5, 15]
  repetitions: 10
agent: {model: embodied}
simulation: {subjects: 100}
