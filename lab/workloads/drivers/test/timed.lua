-- Arithmetic, methods, closures and a search: the interpreter's loop, where work.lua leans on the library.

local function orbits()
  local bodies = {}
  for n = 1, 6 do bodies[n] = { x = n * n, y = 0, vx = 0, vy = 1 / n, mass = 2 / n } end
  for _ = 1, 600 do
    for _, a in ipairs(bodies) do
      for _, b in ipairs(bodies) do
        local dx, dy = b.x - a.x, b.y - a.y
        local pull = b.mass / math.sqrt(dx * dx + dy * dy + 0.1) ^ 3 / 100
        a.vx, a.vy = a.vx + dx * pull, a.vy + dy * pull
      end
      a.x, a.y = a.x + a.vx / 100, a.y + a.vy / 100
    end
  end
  return ("%.6f"):format(bodies[1].x)
end

local function queens(size)
  local function place(row, columns, rising, falling)
    if row > size then return 1 end
    local found = 0
    for column = 0, size - 1 do
      local bit = 1 << column
      if (columns | rising | falling) & bit == 0 then
        found = found + place(row + 1, columns | bit, (rising | bit) << 1, (falling | bit) >> 1)
      end
    end
    return found
  end
  return place(1, 0, 0, 0)
end

local Queue = {}
Queue.__index = Queue
function Queue:push(item) self.last = self.last + 1; self[self.last] = item end
function Queue:pop() self.first = self.first + 1; return self[self.first] end

local function maze(side)
  local queue, distance = setmetatable({ first = 0, last = 0 }, Queue), { [0] = 0 }
  queue:push(0)
  for cell in function() return queue:pop() end do
    for _, step in ipairs { 1, -1, side, -side } do
      local near = cell + step
      if near >= 0 and near < side * side and near * near % 11 ~= 5 and not distance[near] then
        distance[near] = distance[cell] + 1
        queue:push(near)
      end
    end
  end
  return queue.last
end

local function tally()
  local counts, kinds = {}, 0
  for n = 1, 12000 do
    local word = string.char(97 + n % 23, 97 + n * n % 19) .. n % 7
    if not counts[word] then kinds = kinds + 1 end
    counts[word] = (counts[word] or 0) + word:byte(2)
  end
  return kinds
end

for _ = 1, ... do
  print(orbits(), queens(9), maze(80), tally())
end
