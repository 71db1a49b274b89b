-- Ends a run. What was told and the messages that tell it are stored together, so no news is lost or sent twice.
local entry, token, lifetime, fired, told = ARGV[1], ARGV[2], ARGV[3], ARGV[4], ARGV[5]
if (redis.call('GET', entry .. ':run') or token) ~= token then return 0 end
if told ~= '' then redis.call('SET', entry .. ':told', told) end
for id, text in pairs(cjson.decode(ARGV[6])) do redis.call('HSET', entry .. ':outbox', id, text) end
for field, text in pairs(cjson.decode(ARGV[7])) do redis.call('HSET', entry, field, text) end
redis.call('HDEL', entry, 'tries')
-- If the schedule has fired again meanwhile, another run is due.
if redis.call('HGET', entry, 'due') == fired then redis.call('HDEL', entry, 'due') end
for _, suffix in ipairs({'', ':told', ':outbox'}) do redis.call('EXPIRE', entry .. suffix, lifetime) end
return 1
