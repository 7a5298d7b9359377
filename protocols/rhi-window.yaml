# The temporal binding window of body ownership, after Chancel, Ehrsson and Ma (2022):
# six taps in 12 s, then yes or no. The wording is yokelab's.
version: 1
name: rhi-window
paradigm: rhi

rhi:
  hand: left
  offset_cm: 15
  duration_s: 12
  first_stroke_s: 1
  stroke_interval_s: 2
  probes: 0
  items:
    - {name: owned, about: ownership, text: "Did the hand that you saw feel like your own?", scale: yes_no}

design:
  factors:
    position: [right]
    delay_s: [-0.5, -0.3, -0.15, 0, 0.15, 0.3, 0.5]    # touch minus sight
    visual_noise: [0, 0.3, 0.5]
  repetitions: 12
  blocks: 12
  break_s: 20

agent:
  model: embodied             # or bayesian_observer, or fixed_criterion

simulation:
  subjects: 15
  trace_hz: 2

sitting:
  instructions:
    - Rest your hand in its marked place, where you cannot see it, and keep it still and relaxed.
      Use your other hand for the mouse or the keys.
    - In each round you will see a hand being tapped, and feel taps on your own hand. Keep looking at the
      hand that you see, and then say whether it felt like your own. No answer is right or wrong.
