local reviewing = require("uphold.review")
local server = require("uphold.server")

local M = {}

local say = server.say

---@type table<string, fun(argument?: string)>
local subcommands = vim.tbl_extend("error", {}, reviewing)

function subcommands.base(revision)
  revision = revision or "HEAD"
  server.execute("uphold.setBaseline", { revision = revision }, function()
    server.with_review({ files = false }, function()
      say(("the baseline is %s. %s"):format(revision, (require("uphold").status() or {}).summary or ""))
    end)
  end)
end

function subcommands.protect()
  vim.lsp.buf.code_action({ apply = true, context = { only = { "refactor.protect" }, diagnostics = {} } })
end

---Adds what `uphold suggest` finds to the contract file at the root, for the user to read and save.
function subcommands.suggest()
  server.with_review({ files = false }, function(review)
    server.print(review, { "suggest", "--format=json" }, function(output)
      local blocks = vim.tbl_map(function(suggestion)
        return ("# %s\n%s"):format(suggestion.evidence, vim.trim(suggestion.contract))
      end, vim.json.decode(output).suggestions)
      if #blocks == 0 then
        return say("the code has no habit that is worth a new contract. In a function, try :Uphold protect.")
      end
      vim.cmd.split(vim.fn.fnameescape(server.file(review, "uphold.contract")))
      local written = table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), "\n")
      -- The command line does not see what an earlier run left unsaved.
      blocks = vim.tbl_filter(function(block)
        return not written:find(block, 1, true)
      end, blocks)
      local is_empty = vim.trim(written) == ""
      local lines = vim.split((is_empty and "" or "\n") .. table.concat(blocks, "\n\n"), "\n")
      vim.api.nvim_buf_set_lines(0, is_empty and 0 or -1, -1, true, lines)
      say("the code keeps these today. Delete any that you do not mean, then save.")
    end)
  end)
end

function subcommands.approve()
  server.with_review({ files = false }, function(review)
    local waiting = vim.tbl_filter(function(finding)
      return finding.approvable and finding.severity ~= "info"
    end, review.findings)
    if #waiting == 0 then
      return say("nothing in this change needs approval")
    end
    local lines = vim.tbl_map(function(finding)
      return ("%s:%d: %s"):format(finding.path, finding.line, finding.message)
    end, waiting)
    if vim.fn.confirm(table.concat(lines, "\n"), "&Approve\n&Cancel", 2) ~= 1 then
      return
    end
    local digest = review.approval_digest
    server.execute("uphold.approve", { root = review.root, digest = digest }, function()
      say("approved in the editor. On the command line, pass --approve=" .. digest)
    end)
  end)
end

---@param arguments string[]
function M.run(arguments)
  local subcommand = subcommands[arguments[1] or "review"]
  if not subcommand or #arguments > 2 then
    return say("use :Uphold with one of " .. table.concat(M.complete("", ""), ", "), vim.log.levels.ERROR)
  end
  subcommand(arguments[2])
end

---@param lead string
---@param line string
---@return string[]
function M.complete(lead, line)
  local words = line:match("%sbase%s") and { "HEAD", "@{default}" } or vim.fn.sort(vim.tbl_keys(subcommands))
  return vim.tbl_filter(function(word)
    return vim.startswith(word, lead)
  end, words)
end

---Where a line is after an edit, if there is no doubt. Both are counted from 0.
---@param line integer
---@param before string[]
---@param after string[]
---@return integer?
local function follow(line, before, after)
  local text = before[line + 1]
  if vim.deep_equal(before, after) then
    return line
  end
  return vim.fn.count(before, text) == 1 and vim.fn.count(after, text) == 1 and vim.fn.index(after, text) or nil
end

---Asks for a reason, and inserts the waiver that a code action prepared.
---@param command lsp.Command
function M.waive(command)
  local waiver = command.arguments[1]
  local buffer = vim.uri_to_bufnr(waiver.uri)
  local earlier = vim.api.nvim_buf_get_lines(buffer, 0, -1, true)
  vim.ui.input({ prompt = "Why is this finding acceptable? " }, function(reason)
    if not reason or vim.trim(reason) == "" then
      return
    end
    local line = follow(waiver.position.line, earlier, vim.api.nvim_buf_get_lines(buffer, 0, -1, true))
    if not line then
      return say("the code changed while you typed, so nothing was waived for: " .. reason, vim.log.levels.WARN)
    end
    local position = { line = line, character = waiver.position.character }
    local edit = { range = { start = position, ["end"] = position }, newText = waiver.before .. reason .. waiver.after }
    vim.lsp.util.apply_text_edits({ edit }, buffer, "utf-8")
    say("a new waiver counts only once it is approved, with :Uphold approve")
  end)
end

---Goes to the one place that a lens or an action leads to, or puts several in the quickfix list.
---@param command lsp.Command
---@param context lsp.HandlerContext
function M.show_locations(command, context)
  local locations = command.arguments[1].locations
  local encoding = assert(vim.lsp.get_client_by_id(context.client_id)).offset_encoding
  if #locations == 1 then
    vim.lsp.util.show_document(locations[1], encoding, { reuse_win = true })
    return
  end
  local items = vim.lsp.util.locations_to_items(locations, encoding)
  vim.fn.setqflist({}, " ", { title = "Uphold: " .. command.title, items = items })
  vim.cmd("botright copen")
end

return M
