-- Put a finished batch in the place of one that Redis has lost, so that its results are found, and expire.
-- ARGV: batch, its fields (JSON).
local batch, key, fields = ARGV[1], batch_key(ARGV[1]), cjson.decode(ARGV[2])
if is_served(batch) then return end
go_on_when_full()
fields.queue = call('HGET', 'rf:deferred', batch) or fields.queue  -- whose workers cancel its rounds
call('SREM', 'rf:open:' .. fields.queue, batch)
call('DEL', key)
for name, value in pairs(fields) do call('HSET', key, name, value) end
call('EXPIRE', key, fields.retention)
call('EXPIRE', index_key(batch), fields.retention)
call('ZADD', 'rf:batches', 'NX', fields.created, batch)
call('ZADD', 'rf:expiries', NOW + fields.retention, batch)
match_expiry(batch, 1)
