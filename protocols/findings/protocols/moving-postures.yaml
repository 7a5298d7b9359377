# A minute of active or passive movement, with a seen hand that is aligned or points at the subject.
version: 1
paradigm: moving_hand
moving_hand: {probes: 0}
design:
  factors:
    movement: [active, passive]
    turn_deg: [0, 180]
simulation: {subjects: 100}
