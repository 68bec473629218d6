export default {
  install: (installer) => installer.pip("label-studio==1.23.2"),
};
