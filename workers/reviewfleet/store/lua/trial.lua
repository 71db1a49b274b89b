-- Give a worker a seat for trying suspects, or keep it, and name those to run together.
-- ARGV: queue, the worker's instance, its uptime, the lease, and the most units that it can run: -1 to leave the seat.
local queue, instance, uptime, lease, most = ARGV[1], ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4]), tonumber(ARGV[5])
local WORKERS_A_SEAT = 4
local KEPT_FOR = 3  -- Leases. Meanwhile no other old worker is put at risk, and the dead one can be started again.
local key = 'rf:trials:' .. queue
go_on_when_full()
if most < 0 then
  call('HDEL', key, instance)
  return {}
end

if call('HEXISTS', key, instance) == 0 then
  local seats, taken, has_inherited = call('HGETALL', key), 0, false
  for at = 1, #seats, 2 do
    local renewed = tonumber(seats[at + 1])
    local is_inherited = not has_inherited and call('HEXISTS', 'rf:present', seats[at]) == 0 and NOW - uptime > renewed
    has_inherited = has_inherited or is_inherited
    if is_inherited or NOW - renewed > KEPT_FOR * lease then call('HDEL', key, seats[at]) else taken = taken + 1 end
  end
  local workers = call('ZCOUNT', 'rf:workers:' .. queue, NOW, '+inf')
  if taken >= math.max(1, math.floor(workers / WORKERS_A_SEAT)) and not has_inherited then return false end
end
call('HSET', key, instance, NOW)
call('EXPIRE', key, math.ceil(KEPT_FOR * lease))

-- Those that were tried together and died have a `trial_size`: half as many may run together next.
local group, size = {}, nil
for _, id in ipairs(most > 0 and parked_on(ON_ISOLATION .. queue, PAGE) or {}) do
  local own = tonumber(call('HGET', unit_key(id), 'trial_size')) or most
  size = size or own
  if own == size then group[#group + 1] = id end
  if #group >= math.min(size, most) then break end
end
return group
