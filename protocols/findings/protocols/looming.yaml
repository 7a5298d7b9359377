# A touch while a sound approaches the hand, or at the same time with no sound.
version: 1
paradigm: pps
design:
  factors:
    distance_cm: [10, 25, 40, 55, 70, 85]
    direction: [looming]
    stimulation: [bimodal, baseline]
  repetitions: 12
simulation: {subjects: 80}
