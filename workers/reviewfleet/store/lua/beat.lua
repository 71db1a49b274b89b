-- A worker's sign of life. ARGV: its instance, and its queue and name, or '' as it leaves.
-- Returns the count of interrupts, and how many subscribe to its channel: -1 if this Redis won't say.
local instance, who = unpack(ARGV)
go_on_when_full()
local listeners = redis.pcall('PUBSUB', 'NUMSUB', PRESENCE .. instance)[2] or -1
call('HDEL', 'rf:absent', instance)
if who == '' then
  call('HDEL', 'rf:present', instance)
elseif listeners > 0 then
  call('HSET', 'rf:present', instance, who)
  call('EXPIRE', 'rf:present', 86400)
end
return {call('GET', 'rf:interrupts') or '0', listeners}
