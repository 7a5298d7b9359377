# A minute of active movement, with a seen hand that lags by one of six delays.
version: 1
paradigm: moving_hand
moving_hand: {probes: 0}
design:
  factors:
    movement: [active]
    delay_s: [0.09, 0.19, 0.29, 0.39, 0.49, 0.59]
simulation: {subjects: 150}
