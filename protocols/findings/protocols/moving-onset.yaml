# Two minutes of active or passive movement, with a key press at the onset of ownership.
version: 1
paradigm: moving_hand
moving_hand: {movements: 120, probes: 0, onset_button: true}
design:
  factors:
    movement: [active, passive]
simulation: {subjects: 300}
