package cli

import "github.com/spf13/cobra"

func (a *app) bayes() *cobra.Command { return &cobra.Command{Use: "bayes", Hidden: true} }
