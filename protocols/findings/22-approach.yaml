version: 1
title: Touch is detected faster as a stimulus approaches the hand
people: Responses to a touch on the hand became faster once an irrelevant, approaching stimulus was near the hand.
sources:
  - {cite: "Serino et al., 2015", second_hand: true}
criterion: >-
  Responses are clearly faster with the sound at 10 or 25 cm than at 70 or 85 cm, and by at least 5 ms. That gain is
  clearly larger than the one between touches at the same times with no sound.
note: >-
  A near sound is also a late one, so the trials with no sound control for expectation. The limit of 5 ms is ours,
  and excludes an effect too small for such a study to detect.
protocol: protocols/looming.yaml
quantities:
  gain:
    label: Far minus near, with the sound
    unit: ms
    mean: &gain
      measure: response_time
      where: {stimulation: bimodal, distance_cm: [70, 85]}
      minus: {distance_cm: [10, 25]}
      times: 1000
    above: 0
    clearly: true
  size: {label: The size of that gain, unit: ms, mean: *gain, at_least: 5}
  baseline:
    label: The same times, with no sound
    unit: ms
    mean:
      measure: response_time
      where: {stimulation: baseline, distance_cm: [70, 85]}
      minus: {distance_cm: [10, 25]}
      times: 1000
  corrected:
    label: The gain that is due to the sound
    unit: ms
    difference: [gain, baseline]
    above: 0
    clearly: true
plot:
  label: Response time (ms)
  along: distance_cm
  across: Distance (cm)
  series:
    sound: {measure: response_time, where: {stimulation: bimodal}, times: 1000}
    no sound: {measure: response_time, where: {stimulation: baseline}, times: 1000}
