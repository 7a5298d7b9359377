version: 1
title: Ownership requires synchrony
people: >-
  On a scale from −3 to 3, 49 people rated ownership 0.98 (SD 1.69) after synchronous stroking and −1.33 (1.62)
  after asynchronous stroking. We computed this from the study's data.
sources:
  - cite: Motyka & Litwin, 2019
criterion: Ownership is 0.5 to 2 in sync, and −2 to −0.3 in async.
protocol: protocols/stroking.yaml
quantities:
  sync:
    label: Ownership in sync
    people: "0.98"
    mean: &sync {measure: ownership, where: {stimulation: sync}}
    at_least: 0.5
    at_most: 2
  async:
    label: Ownership in async
    people: "−1.33"
    mean: &async {measure: ownership, where: {stimulation: async}}
    at_least: -2
    at_most: -0.3
plot:
  label: Ownership
  series: {sync: *sync, async: *async}
