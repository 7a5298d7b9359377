version: 1
task: rhi
name: A lab's table
columns: {subject: Who, stimulation: Timing, pre: Before, post: After, ownership: "Q1,Q2"}
levels:
  stimulation: {S: sync, A: async}
  Group: {1: patient, 2: control}
factors: [Group]
keep: [Age]
where: [Drop=0]
practice: [Part=0]
missing: [99]
genuine: ["-1"]
fill_down: [Who]
join_files: false
length_unit: mm
positive: away
decimal: comma
encoding: utf-8
