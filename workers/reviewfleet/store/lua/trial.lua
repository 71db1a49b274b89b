-- Give a worker a seat for trying suspects, or keep it, and name those to run together.
-- ARGV: queue, the worker's instance, its uptime, the lease, and the most jobs that it can run: -1 to leave the seat.
local queue, instance, uptime, lease, most = ARGV[1], ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4]), tonumber(ARGV[5])
local WORKERS_A_SEAT = 4
local KEPT_FOR = 3  -- Leases. Meanwhile no other old worker is put at risk, and the dead one can be started again.
local key, suspects = 'rf:trials:' .. queue, 'rf:parked:' .. ON_ISOLATION .. queue
go_on_when_full()
if most < 0 then
  call('HDEL', key, instance)
  return {}
end

if call('HEXISTS', key, instance) == 0 then
  local seats, taken, heir = call('HGETALL', key), 0, false
  for at = 1, #seats, 2 do
    local renewed = tonumber(seats[at + 1])
    local is_inherited = not heir and call('HEXISTS', 'rf:present', seats[at]) == 0 and NOW - uptime > renewed
    heir = heir or is_inherited
    if is_inherited or NOW - renewed > KEPT_FOR * lease then call('HDEL', key, seats[at]) else taken = taken + 1 end
  end
  local workers = call('ZCOUNT', 'rf:workers:' .. queue, NOW, '+inf')
  if taken >= math.max(1, math.floor(workers / WORKERS_A_SEAT)) and not heir then return false end
end
call('HSET', key, instance, NOW)
call('EXPIRE', key, math.ceil(KEPT_FOR * lease))

-- Those that were tried together and died have a `company`: half as many may run together next.
local group, company = {}, nil
for _, id in ipairs(most > 0 and call('ZRANGE', suspects, 0, 4 * PAGE) or {}) do
  local own = tonumber(call('HGET', job_key(id), 'company')) or most
  company = company or own
  if not is_stored(id) then
    call('ZREM', suspects, id)
    discard(id)
  elseif own == company then
    group[#group + 1] = id
  end
  if #group >= math.min(company, most) then break end
end
if call('EXISTS', suspects) == 0 then call('HDEL', 'rf:waits', ON_ISOLATION .. queue) end
return group
