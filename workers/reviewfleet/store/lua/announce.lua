-- Say that a worker is alive, what it offers, and then its models' breakers. With a lifetime of 0, say that it has gone.
local queue, worker, lifetime, profile, retention, owned, answered, limited = unpack(ARGV)
go_on_when_full()
local workers = 'rf:workers:' .. queue
call('ZADD', workers, NOW + lifetime, worker)
call('ZREMRANGEBYSCORE', workers, '-inf', NOW)
call('EXPIRE', workers, retention)
if owned == '1' then
  call('ZADD', 'rf:owners', NOW + lifetime, queue)
else
  call('SET', 'rf:profile:' .. queue, profile, 'EX', retention)
end
call('SET', 'rf:profile:' .. queue .. ':' .. worker, profile, 'EX', math.ceil(lifetime) + 1)
if answered == '1' then call('SET', 'rf:answered:' .. queue, NOW, 'EX', 3600) end
if limited ~= '' then call('SET', 'rf:limited:' .. queue, limited, 'EX', 5) end
for at = 9, #ARGV do
  call('ZADD', 'rf:in_use', math.max(NOW + lifetime, tonumber(call('ZSCORE', 'rf:in_use', ARGV[at])) or 0), ARGV[at])
end
if tonumber(lifetime) > 0 then call('ZREMRANGEBYSCORE', 'rf:in_use', '-inf', NOW) end  -- The last workers' stay.
call('EXPIRE', 'rf:in_use', retention)
