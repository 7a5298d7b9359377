version: 1
title: The seen hand is mislocalized towards the real one
people: The perceived positions of the real and the rubber hand converged, each drifting towards the other.
sources:
  - {cite: "Fuchs, Riemer, Diers, Flor & Trojan, 2016", second_hand: true}
criterion: >-
  In sync, the rubber hand is judged clearly nearer to the real hand than it was, by 0.2 to 7.5 cm, and the real
  hand clearly drifts towards it.
note: >-
  Both limits are ours. The lower excludes a shift too small for such a study to detect. The upper is half of the
  distance, and excludes an agent that answers with the position of its own hand.
protocol: protocols/seen-hand.yaml
quantities:
  shift:
    label: Shift of the seen hand in sync
    unit: cm
    mean: &sync {measure: seen_shift_cm, where: {stimulation: sync}}
    above: 0
    clearly: true
  size: {label: The size of that shift, unit: cm, mean: *sync, at_least: 0.2, at_most: 7.5}
  async:
    label: Shift of the seen hand in async
    unit: cm
    mean: &async {measure: seen_shift_cm, where: {stimulation: async}}
  drift:
    label: Drift of the real hand in sync
    unit: cm
    mean: {measure: drift_cm, where: {stimulation: sync}}
    above: 0
    clearly: true
plot:
  label: Shift towards the real hand (cm)
  series: {sync: *sync, async: *async}
