-- Let calls to one account go, evenly spaced across the fleet.
-- ARGV: account, requests a second, tokens a second (0: no limit), tokens to add for earlier calls, seconds
-- by which one of them left late, then each waiting call's tokens. Returns how many may go now, the seconds until the next, and the epoch.
local key, requests, tokens = 'rf:rate:' .. ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local CREDIT = 0.015  -- lateness that is forgiven, so that round trips don't cost throughput
go_on_when_full()
local rate = {}
local stored = call('HGETALL', key)
for at = 1, #stored, 2 do rate[stored[at]] = tonumber(stored[at + 1]) end
local epoch = rate.epoch or 0

if NOW < (rate.blocked_until or 0) then
  if tokens > 0 then call('HINCRBYFLOAT', key, 'tokens_at', ARGV[4] / tokens) end
  return {0, tostring(rate.blocked_until - NOW), epoch}
end

if rate.hit_at then  -- A 429 ended the last epoch. Learn from what the provider took before it.
  local lasted = rate.hit_at - rate.began
  local taken = 0.95 * (rate.sent - rate.refused) / math.max(lasted, 1)
  local base, cut = nil, requests > 0 and 0.98 or 0.9  -- under a configured limit, a 429 is mostly jitter
  if not rate.used or rate.used == 0 then
    base, rate.hasty = math.max(taken, 1), 1  -- only a first guess, so grow quickly
  elseif lasted < 2 then
    base, rate.hasty = math.min(cut * rate.used, math.max(taken, 0.5 * rate.used)), 0
  else
    base, rate.hasty = cut * rate.used, 0
  end
  if base < 2 then rate.hasty = 1 end  -- so few calls say little about the limit
  epoch, rate.base, rate.cut_at, rate.began = epoch + 1, math.max(base, 1 / 60), NOW, nil
  call('HDEL', key, 'hit_at')
  call('HSET', key, 'epoch', epoch, 'base', rate.base, 'hasty', rate.hasty, 'cut_at', NOW)
end

local since_cut = NOW - (rate.cut_at or 0)
if since_cut < 600 then  -- Stay near the last limit for a while, then look further and further above it.
  local growth = rate.hasty == 1 and 1.5 ^ math.min(since_cut, 40) or 1 + 0.003 * since_cut + (since_cut / 40) ^ 3
  requests = math.min(requests > 0 and requests or math.huge, rate.base * growth)
end
if not rate.began or NOW - (rate.sent_at or 0) > 2 + (requests > 0 and 1 / requests or 0) then
  rate.began, rate.sent = NOW, 0
  call('HSET', key, 'began', NOW, 'refused', 0)
end

-- A wait that was worked out under another limit is worked out again.
if tokens > 0 and (rate.tokens or 0) > 0 and rate.tokens_at > NOW then
  rate.tokens_at = NOW + (rate.tokens_at - NOW) * rate.tokens / tokens
end
local request_at = math.min(math.max(rate.request_at or 0, NOW - CREDIT), NOW + (requests > 0 and 1 / requests + 1 or 0))
-- A call that left late would crowd the ones after it, and draw a 429 that costs far more than this wait.
if requests > 0 then request_at = request_at + ARGV[5] end
local tokens_at = tokens > 0 and math.max((rate.tokens_at or 0) + ARGV[4] / tokens, NOW - CREDIT) or 0
local granted = 0
while granted < #ARGV - 5 and request_at <= NOW and tokens_at <= NOW do
  granted = granted + 1
  if requests > 0 then request_at = request_at + 1 / requests end
  if tokens > 0 then tokens_at = tokens_at + ARGV[5 + granted] / tokens end
end
call('HSET', key, 'request_at', request_at, 'tokens_at', tokens_at, 'used', requests, 'tokens', tokens,
     'sent', rate.sent + granted, 'sent_at', granted > 0 and NOW or rate.sent_at or NOW)
local wait = math.max(request_at, tokens_at, NOW) - NOW
call('EXPIRE', key, 600 + math.ceil(wait))
return {granted, tostring(wait), epoch}
