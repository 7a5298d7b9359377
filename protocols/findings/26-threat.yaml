version: 1
title: A threat raises skin conductance more after synchronous stroking
people: >-
  The skin conductance response to a threat to the rubber hand was 1.19 after synchronous and 0.45 after asynchronous
  stroking. The synchronous trial always came first.
sources:
  - cite: Motyka & Litwin, 2019
criterion: The response is clearly larger in sync than in async, where it is at most 0.8 times as large.
note: >-
  Habituation may have lowered the second response of people, so the limit is well above their ratio. The unit of an
  agent's response is not compared.
protocol: protocols/threat.yaml
quantities:
  sync:
    label: Response in sync
    people: "1.19"
    mean: &sync {measure: threat_response, where: {stimulation: sync}}
  async:
    label: Response in async
    people: "0.45"
    mean: &async {measure: threat_response, where: {stimulation: async}}
  difference:
    label: Sync minus async
    people: "0.74"
    difference: [sync, async]
    above: 0
    clearly: true
  ratio:
    label: Async over sync
    people: "0.38"
    ratio: [async, sync]
    at_most: 0.8
plot:
  label: Response to the threat
  series: {sync: *sync, async: *async}
