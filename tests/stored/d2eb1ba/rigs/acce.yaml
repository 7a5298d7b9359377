version: 1
screen:
  number: 0
  width_cm: 60
  hand_cm: [0, -9.5]
  scale: 0.6
  latency_s: 0
touch:
  thumb: {audio: default, line: 1, frequency_hz: 200, level: 0.5, latency_s: 0}
  index: {audio: default, line: 2, frequency_hz: 200, level: 0.5, latency_s: 0}
keys: {thumb: left, index: right}
