version: 1
title: Participants push towards the virtual hand
people: People pushed towards a virtual hand on either side, and hardly at all when it lay over their own.
sources:
  - {cite: "Lanillos, Franklin, Maselli & Franklin, 2021", second_hand: true}
criterion: >-
  Attempted acceleration is directed towards the virtual hand on both sides, and is close to 0 for a hand at
  the centre.
note: Close to 0 means at most a quarter of the push at the sides.
protocol: protocols/stroking.yaml
quantities:
  left:
    label: Push to a hand on the left
    unit: cm/s²
    mean: {measure: attempted_acceleration, where: {stimulation: sync, position: left}, times: 100}
    above: 0
    clearly: true
  right:
    label: Push to a hand on the right
    unit: cm/s²
    mean: {measure: attempted_acceleration, where: {stimulation: sync, position: right}, times: 100}
    above: 0
    clearly: true
  sides:
    label: Push at the sides
    unit: cm/s²
    mean: {measure: attempted_acceleration, where: {stimulation: sync}, times: 100}
  centre:
    label: Push to the right, at the centre
    unit: cm/s²
    mean: &centre {protocol: protocols/centre.yaml, measure: attempted_acceleration, as_stored: true, times: 100}
  share:
    label: Centre over sides
    ratio: [centre, sides]
    at_least: -0.25
    at_most: 0.25
plot:
  label: Push to the right (cm/s²)
  series:
    left: {measure: attempted_acceleration, where: {stimulation: sync, position: left}, as_stored: true, times: 100}
    centre: *centre
    right: {measure: attempted_acceleration, where: {stimulation: sync, position: right}, as_stored: true, times: 100}
