# Six taps in 12 s at one of seven delays, and a yes or no.
version: 1
paradigm: rhi
rhi:
  duration_s: 12
  probes: 0
  items:
    - {name: owned, about: ownership, scale: yes_no, text: Did the hand that you saw feel like your own?}
design:
  factors:
    position: [right]
    delay_s: [-0.5, -0.3, -0.15, 0, 0.15, 0.3, 0.5]
  repetitions: 3
agent: {model: embodied}
simulation: {subjects: 150}
