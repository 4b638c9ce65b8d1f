class Tree {
  construct new(depth) {
    if (depth > 0) {
      _left = Tree.new(depth - 1)
      _right = Tree.new(depth - 1)
    }
  }
  size { _left == null ? 1 : 1 + _left.size + _right.size }
  static fibonacci(n) { n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2) }
}
var seed = 1
var random = Fn.new {|limit| (seed = seed * 16807 % 2147483647) % limit }

System.print(Tree.fibonacci(26))
for (i in 1..8) System.print(Tree.new(12).size)

var counts = {}
for (i in 0...40000) {
  var word = "w%(random.call(3000))"
  counts[word] = (counts[word] || 0) + 1
}
System.print(counts.count)

var numbers = (0...8000).map {|i| random.call(100000) }.toList
numbers.sort()
System.print(numbers.where {|n| n % 3 == 0 }.reduce {|a, b| a + b })

var line = numbers.take(600).join(" ")
for (i in 1..10) System.print(line.split(" ").count {|word| word.contains("%(i)") })

var squares = Fiber.new {
  for (i in 1..50000) Fiber.yield((i * i + 1).sqrt)
}
var total = 0
while (!squares.isDone) total = total + (squares.call() || 0)
System.print(total)
