-- End a visit, and queue the units that wait for it. ARGV: queue, the visit, and how many links it began with.
local queue, visit, count = unpack(ARGV)
local progress = 'rf:link_progress:' .. batch_of(visit)
go_on_when_full()
call('DEL', 'rf:visitor:' .. visit)
if call('SCARD', 'rf:visit:' .. visit) > tonumber(count) then  -- More have been asked for meanwhile.
  return call('ZADD', 'rf:visits:' .. queue, 'XX', NOW, visit)
end
if call('UNLINK', 'rf:visit:' .. visit) + call('EXISTS', progress) == 2 then add_count(progress, 'hosts_done', 1) end
call('ZREM', 'rf:visits:' .. queue, visit)
for _, id in ipairs(parked_on(ON_HOST .. visit, PAGE)) do  -- The reaper wakes any others.
  if not park_if_paused(id) then enqueue(id) end
end
