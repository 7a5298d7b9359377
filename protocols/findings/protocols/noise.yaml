# Six taps in 12 s, half a second early or late, at three levels of visual noise.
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
    delay_s: [-0.5, 0.5]
    visual_noise: [0, 0.3, 0.5]
  repetitions: 6
agent: {model: embodied}
simulation: {subjects: 100}
