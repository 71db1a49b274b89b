-- A provider answered 429: stop the whole fleet for as long as it asked. ARGV: account, epoch, seconds.
local key = 'rf:rate:' .. ARGV[1]
go_on_when_full()
local rate = call('HMGET', key, 'epoch', 'blocked_until', 'began')
local blocked_until = math.max(tonumber(rate[2]) or 0, NOW + ARGV[3])
call('HSET', key, 'blocked_until', blocked_until)
if rate[3] and (rate[1] or '0') == ARGV[2] then  -- A call from before the last cut teaches nothing new.
  call('HSETNX', key, 'hit_at', NOW)
  call('HINCRBY', key, 'refused', 1)
end
call('EXPIRE', key, 600 + math.ceil(blocked_until - NOW))
