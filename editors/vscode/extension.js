const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

function start() {
  const settings = vscode.workspace.getConfiguration("reducta");
  client = new LanguageClient(
    "reducta",
    "Reducta",
    { command: settings.get("command"), args: ["lsp"] },
    {
      documentSelector: ["file", "untitled"].map((scheme) => ({ scheme, language: "reducta" })),
      initializationOptions: {
        variables: settings.get("variables"),
        databases: settings.get("databases"),
      },
    },
  );
  return client.start();
}

exports.activate = async (context) => {
  if (vscode.workspace.isTrusted) await start();
  else context.subscriptions.push(vscode.workspace.onDidGrantWorkspaceTrust(start));
};

exports.deactivate = () => (client?.isRunning() ? client.stop() : undefined);
