$seed = 1
def random(limit)
  ($seed = $seed * 16807 % 2147483647) % limit
end

def fibonacci(n)
  n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2)
end
show fibonacci(25).to_s

class Tree
  def initialize(depth)
    @left, @right = Tree.new(depth - 1), Tree.new(depth - 1) if depth > 0
  end

  def size
    @left ? 1 + @left.size + @right.size : 1
  end
end
5.times { show Tree.new(12).size.to_s }

counts = Hash.new(0)
30000.times { counts["w#{random(3000)}"] += 1 }
show counts.keys.sort.last

numbers = (0...10000).map { random(100000) }.sort { |a, b| b <=> a }
show numbers.select { |n| n % 3 == 0 }.inject(0.0) { |sum, n| sum + n * 0.5 }.to_s

line = numbers.first(2000).join(" ")
10.times do |i|
  show line.gsub(i.to_s, "x").upcase.split(" ").select { |word| word.include?("X") }.size.to_s
end

2000.times do |i|
  raise ArgumentError, "odd" if i % 8 == 1
rescue ArgumentError => error
  counts[error.message.to_sym] += 1
end
show counts[:odd].to_s
