# Six taps, 1.2 s apart, at one of nine delays, and a yes or no.
version: 1
paradigm: rhi
rhi:
  duration_s: 8
  stroke_interval_s: 1.2
  probes: 0
  items:
    - {name: owned, about: ownership, scale: yes_no, text: Did the hand that you saw feel like your own?}
design:
  factors:
    position: [right]
    delay_s: [-0.4, -0.3, -0.2, -0.1, 0, 0.1, 0.2, 0.3, 0.4]
  repetitions: 15
agent: {model: embodied}
simulation: {subjects: 200}
