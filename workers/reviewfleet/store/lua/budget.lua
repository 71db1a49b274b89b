-- Replace a batch's budget. ARGV: batch, the budget's fields (JSON). A limit that is left out is lifted.
local key = batch_key(ARGV[1])
if call('EXISTS', key) == 0 then return false end
go_on_when_full()
call('HDEL', key, 'max_tokens', 'max_cost')
for name, value in pairs(cjson.decode(ARGV[2])) do call('HSET', key, name, value) end
for _, id in ipairs(call('ZRANGE', 'rf:parked:' .. ON_RAISE .. ARGV[1], 0, -1)) do
  if call('HEXISTS', unit_key(id), 'parked_on') == 1 then enqueue(id) end
end
return true
