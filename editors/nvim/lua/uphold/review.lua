-- Going through a change: its findings, its files and their diffs.

local memory = require("uphold.memory")
local server = require("uphold.server")

local M = {}

---@param review table
---@param finding table
---@return vim.quickfix.entry
local function finding_entry(review, finding)
  local file = server.file(review, finding.path)
  local loaded = vim.fn.bufloaded(file) == 1
  local line = loaded and vim.fn.getbufoneline(file, finding.line)
    or vim.fn.filereadable(file) == 1 and vim.fn.readfile(file, "", finding.line)[finding.line]
  local approval = finding.approvable and finding.severity ~= "info" and " (needs :Uphold approve)" or ""
  return {
    filename = file,
    lnum = finding.line,
    -- A finding counts characters, and the quickfix list counts bytes.
    col = line and vim.str_byteindex(line, "utf-32", finding.column - 1, false) + 1 or 1,
    type = finding.new and finding.severity:sub(1, 1):upper() or "I",
    text = ("[%s] %s%s"):format(finding.rule, finding.message, approval),
  }
end

---A file, and unless it was seen, its findings and its functions.
---@param review table
---@param file table
---@param seen table<string, string>
---@return vim.quickfix.entry[]
local function file_entries(review, file, seen)
  local name = server.file(review, file.path)
  local is_seen = seen[name] == file.digest
  local status = file.status == "moved" and "moved from " .. file.old_path
    or file.status ~= vim.NIL and file.status
    or "unchanged"
  local text = ("[%s] %s, +%d -%d"):format(is_seen and "x" or " ", status, file.lines.added, file.lines.removed)
  local entries = { { filename = name, lnum = 1, text = text } }
  if is_seen then
    return entries
  end
  for _, finding in ipairs(review.findings) do
    if finding.path == file.path then
      table.insert(entries, finding_entry(review, finding))
    end
  end
  if file.top_level and file.status == "edited" then
    table.insert(entries, { filename = name, lnum = 1, text = "code outside functions" })
  end
  for _, each in ipairs(file.functions) do
    local about = each.name .. (#each.changes > 0 and ": " or "") .. table.concat(each.changes, ", ")
    table.insert(entries, { filename = name, lnum = each.line, text = about })
    for _, remark in ipairs(each.behaviour) do
      table.insert(entries, { filename = name, lnum = each.line, text = remark.change .. ": " .. remark.message })
    end
  end
  return entries
end

---@param review table
---@param items vim.quickfix.entry[]
local function list(review, items)
  local since = review.base ~= vim.NIL and " since " .. review.baseline or ""
  local status = require("uphold").status() or {}
  local summary = vim.trim(("%s%s. %s"):format(review.verdict, since, status.summary or ""))
  vim.fn.setqflist({}, " ", { title = "Uphold: " .. summary, items = items })
  vim.cmd("botright cwindow")
  server.say(summary)
end

function M.review()
  server.with_review({ files = false }, function(review)
    local items = vim.tbl_map(function(finding)
      return finding_entry(review, finding)
    end, review.findings)
    list(review, items)
  end)
end

function M.files()
  server.with_review({ files = true }, function(review)
    local items, seen = {}, memory.all("seen")
    for _, file in ipairs(review.files) do
      vim.list_extend(items, file_entries(review, file, seen))
    end
    list(review, items)
  end)
end

---Marks the current file as seen until it changes, or takes the mark away.
function M.seen()
  local name = vim.fs.normalize(vim.api.nvim_buf_get_name(0))
  server.with_review({ files = true }, function(review)
    local file = vim.iter(review.files):find(function(each)
      return server.file(review, each.path) == name
    end)
    if not file then
      return server.say("this file is no part of the change", vim.log.levels.WARN)
    end
    local was_seen = memory.all("seen")[name] == file.digest
    memory.set("seen", name, not was_seen and file.digest or nil)
    server.say(file.path .. (was_seen and " is no longer marked as seen" or " is marked as seen"))
  end)
end

---Opens the baseline's version of the current file beside it.
function M.diff()
  local window, filetype = vim.api.nvim_get_current_win(), vim.bo.filetype
  server.request("uphold/baselineText", { uri = vim.uri_from_bufnr(0) }, function(result)
    local text = result.text ~= vim.NIL and result.text or ""
    local buffer = vim.api.nvim_create_buf(false, true)
    vim.api.nvim_buf_set_lines(buffer, 0, -1, true, vim.split((text:gsub("\n$", "")), "\n"))
    vim.bo[buffer].filetype, vim.bo[buffer].bufhidden, vim.bo[buffer].modifiable = filetype, "wipe", false
    for _, each in ipairs({ vim.api.nvim_open_win(buffer, false, { split = "left", win = window }), window }) do
      vim.api.nvim_win_call(each, vim.cmd.diffthis)
    end
  end)
end

---@param path? string
function M.restore(path)
  local name = path and vim.fs.abspath(path) or vim.api.nvim_buf_get_name(0)
  server.execute("uphold.restoreFile", { uri = vim.uri_from_fname(name) }, function()
    local buffer = vim.fn.bufadd(name)
    if not vim.bo[buffer].modified then
      vim.api.nvim_buf_call(buffer, vim.cmd.edit)
    end
    server.say("restored " .. vim.fn.fnamemodify(name, ":."))
  end)
end

function M.report()
  server.with_review({ files = false }, function(review)
    local words = { "review", "--format=html" }
    if review.base ~= vim.NIL and review.baseline ~= "HEAD" then
      table.insert(words, "--base=" .. review.base)
    end
    if review.approval_digest ~= vim.NIL and (require("uphold").status() or {}).approvable == 0 then
      table.insert(words, "--approve=" .. review.approval_digest)
    end
    server.print(review, words, function(page)
      local file = vim.fn.tempname() .. ".html"
      vim.fn.writefile(vim.split(page, "\n"), file)
      vim.ui.open(file)
      server.say("the report on the saved files is in " .. file)
    end)
  end)
end

return M
