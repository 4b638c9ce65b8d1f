-- Uses the compiler, tables, strings, the collector, errors and coroutines, and prints what it finds.

local function sorting()
  local numbers, state = {}, 1
  for index = 1, 5000 do
    state = (state * 1103515245 + 12345) % 2147483648
    numbers[index] = state
  end
  table.sort(numbers, function(a, b) return a > b end)
  return numbers[2500]
end

local function strings()
  local words = {}
  for index = 1, 3000 do words[index] = ("%x-%s-%.2f"):format(index, ("ab"):rep(index % 5), index / 7) end
  local text, count = table.concat(words, " "):gsub("(%w+)%-(%a*)", "%2:%1")
  return #text:upper() + count + string.unpack("<i3", string.pack("<i3", -5)) + utf8.len("größe")
end

local function trees()
  local function grow(depth) return depth == 0 and {} or { grow(depth - 1), grow(depth - 1) } end
  local function count(tree) return tree[1] and 1 + count(tree[1]) + count(tree[2]) or 1 end
  return count(grow(13))
end

local function errors()
  local closed, length = 0, 0
  local guard = setmetatable({}, { __close = function() closed = closed + 1 end })
  for index = 1, 200 do
    local _, message = pcall(function()
      local _ <close> = guard
      return index % 2 == 0 and error("even", 0) or string.rep()
    end)
    length = length + #message:gsub("^.*: ", "") + #select(2, load("return " .. index .. " +"))
  end
  return closed + length
end

local function coroutines()
  local sum = 0
  for value in coroutine.wrap(function() for n = 1, 500 do coroutine.yield(n // 3 ~ n) end end) do
    sum = sum + value
  end
  return sum
end

local function compiling()
  local sum = 0
  for index = 1, 300 do
    local source = ("local s = 0 for i = 1, %d do s = s + i %% 7 * 2.5 end return s"):format(index)
    sum = sum + load(string.dump(load(source)))()
  end
  return sum
end

for _ = 1, ... do
  print(sorting(), strings(), trees(), errors(), coroutines(), compiling())
end
