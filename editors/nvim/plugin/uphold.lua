if vim.g.loaded_uphold then
  return
end
vim.g.loaded_uphold = true

if vim.fn.has("nvim-0.11") == 0 then
  vim.notify("Uphold needs Neovim 0.11 or later.", vim.log.levels.ERROR)
  return
end

vim.filetype.add({ extension = { contract = "contract" } })

vim.api.nvim_create_user_command("Uphold", function(call)
  require("uphold.commands").run(call.fargs)
end, {
  nargs = "*",
  desc = "Review the change, or write a contract",
  complete = function(lead, line)
    return require("uphold.commands").complete(lead, line)
  end,
})

vim.api.nvim_create_autocmd("LspAttach", {
  group = vim.api.nvim_create_augroup("uphold", {}),
  callback = function(event)
    local client = vim.lsp.get_client_by_id(event.data.client_id)
    if client and client.name == "uphold" then
      require("uphold")._show_inline(client)
      require("uphold")._show_lenses(event.buf)
    end
  end,
})

vim.lsp.enable("uphold")
