version: 1
title: Proprioceptive noise increases the illusion
people: People reported the illusion more often when tendon vibration made the position of their hand less certain.
sources:
  - {cite: "Chancel & Ehrsson, 2023", second_hand: true}
criterion: Over all delays, vibration clearly raises the rate of “yes” responses, and by at least 0.02.
note: >-
  The noise of 4° at each joint is our choice, and displaces the sensed hand by about 2.5 cm in each time step. The
  limit of 0.02 is ours too, and excludes an effect too small for such a study to detect.
protocol: protocols/vibration.yaml
quantities:
  increase:
    label: Rate with vibration minus without
    mean: &increase {measure: owned, where: {proprioceptive_noise_deg: 4}, minus: {proprioceptive_noise_deg: 0}}
    above: 0
    clearly: true
  size: {label: The size of that increase, mean: *increase, at_least: 0.02}
plot:
  label: Rate of “yes” responses
  along: delay_s
  across: Delay (s)
  series:
    no vibration: {measure: owned, where: {proprioceptive_noise_deg: 0}}
    vibration: {measure: owned, where: {proprioceptive_noise_deg: 4}}
