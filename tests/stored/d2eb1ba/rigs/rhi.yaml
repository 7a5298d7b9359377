version: 1
screen:
  number: 0
  width_cm: 60
  hand_cm: [0, 0]
  latency_s: 0
  skin: "#d9a585"
touch:
  hand: {audio: default, line: 1, frequency_hz: 200, level: 0.5, latency_s: 0}
