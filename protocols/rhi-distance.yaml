# The rubber-hand illusion at three distances, with a vision-only condition.
version: 1
name: rhi-distance
paradigm: rhi

rhi:
  hand: left
  duration_s: 60
  sync_delay_s: [0, 0]
  async_delay_s: [0.5, 0.9]
  probe_range_cm: 30

design:
  factors:
    position: [right]
    stimulation: [sync, async, none]    # none is vision only
    offset_cm: [15, 30, 45]             # beyond the arm's reach, the hand is detached from the shoulder
  repetitions: 2
  blocks: 2

agent:
  model: embodied

simulation:
  subjects: 20
