class Vector {
  construct new(x, y) {
    _x = x
    _y = y
  }
  x { _x }
  y { _y }
  +(other) { Vector.new(_x + other.x, _y + other.y) }
  *(scale) { Vector.new(_x * scale, _y * scale) }
}
class Body {
  construct new(i) {
    _place = Vector.new(i % 17, i % 29)
    _speed = Vector.new(i.sin, i.cos)
  }
  step() { _place = _place + _speed * 0.1 }
  cell { "%(_place.x.floor):%(_place.y.floor)" }
}
var bodies = (1..300).map {|i| Body.new(i) }.toList
var visits = {}
for (tick in 1..1000) {
  for (body in bodies) {
    body.step()
    if (tick % 10 == 0) visits[body.cell] = tick
  }
}
System.print(visits.count)

class Queens {
  static place(rows, size) {
    if (rows.count == size) return 1
    var found = 0
    for (column in 0...size) {
      var i = 0
      while (i < rows.count && rows[i] != column && (rows[i] - column).abs != rows.count - i) {
        i = i + 1
      }
      if (i < rows.count) continue
      rows.add(column)
      found = found + place(rows, size)
      rows.removeAt(-1)
    }
    return found
  }
}
System.print(Queens.place([], 9))
