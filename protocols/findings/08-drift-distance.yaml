version: 1
title: Proprioceptive drift increases with distance
people: In monkeys, drift rises with the disparity between the seen and the felt arm, and then levels off.
sources:
  - cite: Qi, Fang, Li, Li & Wang, 2022
criterion: Drift increases from a distance of 5 cm to one of 25 cm, on both sides.
protocol: protocols/distances.yaml
quantities:
  left:
    label: Growth on the left
    unit: cm
    mean: {measure: drift_cm, where: {position: left, offset_cm: 25}, minus: {offset_cm: 5}}
    above: 0
    clearly: true
  right:
    label: Growth on the right
    unit: cm
    mean: {measure: drift_cm, where: {position: right, offset_cm: 25}, minus: {offset_cm: 5}}
    above: 0
    clearly: true
plot:
  label: Drift towards the hand (cm)
  along: offset_cm
  across: Distance (cm)
  series:
    left: {measure: drift_cm, where: {position: left}}
    right: {measure: drift_cm, where: {position: right}}
