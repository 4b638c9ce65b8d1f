local seed = 1
local function random(limit: number): number
    seed = seed * 16807 % 2147483647
    return seed % limit
end

local function fibonacci(n: number): number
    return if n < 2 then n else fibonacci(n - 1) + fibonacci(n - 2)
end
print(fibonacci(27))

local Tree = {}
Tree.__index = Tree
function Tree.new(depth)
    local children = depth > 0 and { left = Tree.new(depth - 1), right = Tree.new(depth - 1) }
    return setmetatable(children or {}, Tree)
end
function Tree:size()
    return if self.left then 1 + self.left:size() + self.right:size() else 1
end
for _ = 1, 10 do
    print(Tree.new(12):size())
end

local counts, rows = {}, {}
for _ = 1, 60000 do
    local word = "w" .. random(6000)
    counts[word] = (counts[word] or 0) + 1
end
for word, count in counts do
    table.insert(rows, string.format("%s=%d", word, count))
end
table.sort(rows, function(a, b) return a > b end)

local line = table.concat(rows, " ")
for i = 0, 5 do
    local found = 0
    for part in line:gsub("w(%d+)=(%d+)", "%2:%1"):upper():gmatch("%S+") do
        found += if part:find(tostring(i), 1, true) then 1 else 0
    end
    print(found)
end

local composite, total = table.create(300000, false), 0
local primes = coroutine.wrap(function()
    for i = 2, #composite do
        if composite[i] then continue end
        for j = 2 * i, #composite, i do
            composite[j] = true
        end
        coroutine.yield(i)
    end
end)
for prime in primes do
    total += math.sqrt(prime) + bit32.band(prime, 7)
end
print(total)
