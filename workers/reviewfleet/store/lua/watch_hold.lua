-- Takes a lease that is free, or renews one's own.
local key, token, milliseconds = ARGV[1], ARGV[2], ARGV[3]
if (redis.call('GET', key) or token) ~= token then return 0 end
redis.call('SET', key, token, 'PX', milliseconds)
return 1
