graph [
  directed 1
  multigraph 1
  node [
    id 0
    label "Ann Lee"
    age 31
    score 0.5
    city "Z&#252;rich <&#38;> &#34;old&#34;"
    kind "user"
  ]
  node [
    id 1
    label "b&#233;a"
    age 7
    score -1.25
    city "&#26481;&#20140;"
    kind "user"
  ]
  node [
    id 2
    label "007"
    age 50
    score 2.5
    city "a\b"
    kind "item"
  ]
  node [
    id 3
    label "lone"
    age 1
    score 0.75
    city "Oslo"
    kind "item"
  ]
  edge [
    source 0
    target 1
    key 0
    weight 2.5
    type "knows"
    time 1700000000
  ]
  edge [
    source 0
    target 1
    key 1
    weight 4.0
    type "calls"
    time 1700000180
  ]
  edge [
    source 1
    target 2
    key 0
    weight 3.0
    type "buys"
    time 1700000120
  ]
  edge [
    source 2
    target 0
    key 0
    weight 1.E-07
    type "buys"
    time 1700000060
  ]
]
