Creator "igraph version 1.0.1 Sun Dec 27 00:15:24 2026"
Version 1
graph
[
  directed 1
  node
  [
    id 0
    age 31
    score 0.5
    city "Zürich <&amp;> &quot;old&quot;"
    kind "user"
    name "Ann Lee"
  ]
  node
  [
    id 1
    age 7
    score -1.25
    city "東京"
    kind "user"
    name "béa"
  ]
  node
  [
    id 2
    age 50
    score 2.5
    city "a\b"
    kind "item"
    name "007"
  ]
  node
  [
    id 3
    age 1
    score 0.75
    city "Oslo"
    kind "item"
    name "lone"
  ]
  edge
  [
    source 0
    target 1
    weight 2.5
    type "knows"
    time 1700000000
  ]
  edge
  [
    source 2
    target 0
    weight 1e-07
    type "buys"
    time 1700000060
  ]
  edge
  [
    source 1
    target 2
    weight 3
    type "buys"
    time 1700000120
  ]
]
